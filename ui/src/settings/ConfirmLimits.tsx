import type { RetentionPreview } from "../bindings/RetentionPreview";
import { Button, Dialog } from "../components";
import { plural } from "../format";

export function ConfirmLimits(props: { preview: RetentionPreview; onConfirm: () => void; onClose: () => void }) {
  const { library, runs, notes, is_estimate } = props.preview;
  const actions = (
    <>
      <Button autoFocus onClick={props.onClose}>
        Cancel
      </Button>
      <Button variant={runs > 0 ? "danger" : "primary"} onClick={(event) => event.detail < 2 && props.onConfirm()}>
        {runs > 0 ? `Save, and delete ${plural(runs, "run")}` : "Save the limits"}
      </Button>
    </>
  );
  return (
    <Dialog title="Limit your library?" onClose={props.onClose} actions={actions}>
      <div className="stack">
        <p>The limits hold for your own library, in</p>
        <p className="mono settings-library">{library}</p>
        {runs > 0 ? (
          <p className="text-warning">
            {is_estimate && "About "}
            {plural(runs, "run")} and {plural(notes, "note")} will be deleted from it now. Notes cannot be brought back.
          </p>
        ) : (
          <p>No run and no note is past them now.</p>
        )}
        <p className="soft">From then on, runs are deleted as they pass a limit. Your log files are never touched.</p>
      </div>
    </Dialog>
  );
}
