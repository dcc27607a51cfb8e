import { fileName } from "../format";

/** A path that loses its middle where room is short, so that its file's name stays. */
export function PathText({ path, className = "" }: { path: string; className?: string }) {
  const name = fileName(path);
  const cut = Math.max(0, path.lastIndexOf(name) - 1);
  return (
    <span className={`path ${className}`} title={path}>
      <span className="clip">{path.slice(0, cut)}</span>
      <span className="clip">{path.slice(cut)}</span>
    </span>
  );
}
