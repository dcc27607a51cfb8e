import "./settings.css";

import { Settings as SettingsIcon } from "lucide-react";
import { create } from "zustand";
import { useSettings } from "../bridge/library";
import { Button } from "../components";
import { useCommands } from "../state/commands";
import { type Opening, PAGES, SettingsDialog } from "./SettingsDialog";

const useOpening = create<{ opening: Opening | null }>(() => ({ opening: null }));
const open = (opening: Opening | null) => useOpening.setState({ opening });

/** The button in the top bar, with its dialog and its palette commands. It is always shown. */
export function SettingsButton() {
  const { opening } = useOpening();
  const settings = useSettings();
  useCommands(
    PAGES.map(({ value, label }, index) => ({
      title: `Settings: ${label.toLowerCase()}`,
      keys: index === 0 ? ["Mod+,"] : undefined,
      group: "Settings",
      run: () => open({ page: value }),
    })),
  );
  return (
    <>
      <Button icon={SettingsIcon} label="Settings" onClick={() => open({ page: "findings" })} />
      {opening && settings && <SettingsDialog settings={settings} opening={opening} onClose={() => open(null)} />}
    </>
  );
}

/** Offers to price a model on the spot, in the detail of a model call that has no price. */
export function PriceModel({ model, hasTokens }: { model: string; hasTokens: boolean }) {
  if (!hasTokens) {
    return (
      <p className="settings-unpriced soft">
        The log has no token counts for this call, so it is not in the run’s cost.
      </p>
    );
  }
  return (
    <div className="settings-unpriced row">
      <span className="soft">This call is not in the run’s cost.</span>
      <Button small className="push" onClick={() => open({ page: "prices", model })}>
        Set a price
      </Button>
    </div>
  );
}
