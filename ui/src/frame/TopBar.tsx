import { ChevronLeft, ChevronRight } from "lucide-react";
import { Boundary, Button } from "../components";
import { Palette } from "../palette/Palette";
import { CategoryChips } from "../search/CategoryChips";
import { SavedMenu } from "../search/SavedMenu";
import { SearchBox } from "../search/SearchBox";
import { SettingsButton } from "../settings";
import { goBack, goForward, useHistory } from "../state/view";
import { Logo } from "./Logo";

export function TopBar({ hasRuns }: { hasRuns: boolean }) {
  const canGoBack = useHistory((history) => history.back.length > 0);
  const canGoForward = useHistory((history) => history.forward.length > 0);
  return (
    <header className="top-bar">
      <div className="brand row">
        <Logo size={22} />
        <b>Rastro</b>
        {hasRuns && (
          <span className="push">
            <Button variant="quiet" icon={ChevronLeft} label="Back" disabled={!canGoBack} onClick={goBack} />
            <Button variant="quiet" icon={ChevronRight} label="Forward" disabled={!canGoForward} onClick={goForward} />
          </span>
        )}
      </div>
      <Boundary>
        {hasRuns && (
          <>
            <SearchBox />
            <CategoryChips />
          </>
        )}
        <div className="top-actions row push">
          {hasRuns && <SavedMenu />}
          <Palette />
          <SettingsButton />
        </div>
      </Boundary>
    </header>
  );
}
