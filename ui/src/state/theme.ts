const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;

export function followSystemTheme() {
  const apply = () => {
    root.dataset.theme = systemIsDark.matches ? "dark" : "light";
  };
  systemIsDark.addEventListener("change", apply);
  apply();
}

/** Holds until the system's theme changes or the window closes. */
export function flipTheme() {
  root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
}
