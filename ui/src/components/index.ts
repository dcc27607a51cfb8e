import "./components.css";

export { Button, Chip, Segmented, Switch, type Tone } from "./controls";
export { KindIcon, SEVERITIES, SeverityIcon, Status, StatusIcon } from "./icons";
export { JsonTree } from "./JsonTree";
export { Markdown, Marked } from "./Markdown";
export { Dialog, Menu, type MenuEntry } from "./overlays";
export { PathText } from "./PathText";
export { DetailHead, DetailPanel, Facts, Section, Toolbar } from "./panels";
export { Boundary, EmptyState, Failure } from "./states";
export { useSize } from "./useSize";
export { usePage, VirtualList } from "./VirtualList";
