import { queryClient } from "./bridge/api";
import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "./styles/tokens.css";
import "./styles/base.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { watchLibrary } from "./bridge/watch";
import { Boundary } from "./components";
import { App } from "./frame/App";
import { followSystemTheme } from "./state/theme";

followSystemTheme();
watchLibrary();
createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    <Boundary>
      <App />
    </Boundary>
  </QueryClientProvider>,
);
