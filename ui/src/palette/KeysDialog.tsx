import { useState } from "react";
import { Dialog } from "../components";
import { currentCommands, keyLabel } from "../state/commands";

export function KeysDialog({ onClose }: { onClose: () => void }) {
  const [commands] = useState(() => currentCommands().filter(({ keys }) => keys));
  const groups = [...new Set(commands.map(({ group }) => group))];
  return (
    <Dialog title="Keys" width={860} onClose={onClose}>
      <div className="keys">
        {groups.map((name) => (
          <div key={name ?? ""}>
            <h3>{name ?? "Here"}</h3>
            {commands
              .filter(({ group }) => group === name)
              .map(({ title, keys }) => (
                <div key={title} className="row">
                  <span className="soft">{title}</span>
                  <span className="key-list push">
                    {keys?.map((key) => (
                      <kbd key={key}>{keyLabel(key)}</kbd>
                    ))}
                  </span>
                </div>
              ))}
          </div>
        ))}
      </div>
    </Dialog>
  );
}
