/** The button in the top bar, with its dialog and its palette commands. It is always shown. */
export function SettingsButton() {
  return null;
}

/** Offers to price a model on the spot, in the detail of a model call that has no price. */
export function PriceModel(_props: { model: string }) {
  return null;
}
