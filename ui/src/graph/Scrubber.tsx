import { Pause, Play, SkipBack, SkipForward } from "lucide-react";
import { type PointerEvent, useEffect, useRef, useState } from "react";
import type { Replay } from "../bindings/Replay";
import type { ReplayStop } from "../bindings/ReplayStop";
import { Button, SEVERITIES, useSize } from "../components";
import { formatCost, formatCount, formatDuration, sentenceCase } from "../format";
import { useCommands } from "../state/commands";
import { item } from "./item";
import { textWidth } from "./text";
import { toneOf } from "./words";

const STEP_MS = 800;
const SPEEDS = [1, 2, 4, 8];
/** How much of the track is shared out evenly, so that a brief visit can still be seen and hit. */
const EVEN_SHARE = 0.3;

/** Where each stop ends, from 0 to 1. Visits that overlap share their stretch of time. */
function endsOf(stops: ReplayStop[]): number[] {
  const lengths = stops.map(({ span_ms }, index) => {
    const next = stops[index + 1]?.span_ms?.[0] ?? Infinity;
    return span_ms ? Math.max(0, Math.min(span_ms[1], next) - span_ms[0]) : 0;
  });
  const total = lengths.reduce((sum, length) => sum + length, 0);
  let end = 0;
  return lengths.map((length) => {
    end += total ? EVEN_SHARE / stops.length + ((1 - EVEN_SHARE) * length) / total : 1 / stops.length;
    return end;
  });
}

interface Props {
  replay: Replay;
  /** The visit shown, or null for the end of the run. */
  until: number | null;
  onChange: (until: number | null) => void;
}

export function Scrubber({ replay: { stops, laps, visits }, until, onChange }: Props) {
  const track = useRef<HTMLDivElement>(null);
  const { width } = useSize(track);
  const [isPlaying, setPlaying] = useState(false);
  const [speed, setSpeed] = useState(1);
  const last = stops.length - 1;
  const stopAt = (visit: number) =>
    Math.max(
      0,
      stops.findLastIndex((stop) => stop.visit <= visit),
    );
  const at = until === null ? last : stopAt(until);
  const goTo = (index: number) => onChange(index >= last ? null : item(stops, Math.max(0, index)).visit);

  useEffect(() => {
    if (!isPlaying) return;
    if (at === last) return setPlaying(false);
    const timer = setTimeout(() => onChange(at + 1 === last ? null : item(stops, at + 1).visit), STEP_MS / speed);
    return () => clearTimeout(timer);
  }, [isPlaying, at, last, speed, stops, onChange]);
  const toggle = () => {
    if (!isPlaying && at === last) goTo(0);
    setPlaying(!isPlaying);
  };
  const seek = (index: number) => {
    setPlaying(false);
    goTo(index);
  };
  useCommands([
    { title: "Play or pause the replay", keys: ["p"], group: "Graph", run: toggle },
    { title: "Previous visit", keys: [","], group: "Graph", run: () => seek(at - 1) },
    { title: "Next visit", keys: ["."], group: "Graph", run: () => seek(at + 1) },
  ]);

  const ends = endsOf(stops);
  const stretch = (first: number, final: number) => {
    const left = (ends[first - 1] ?? 0) * width;
    return { left, width: Math.max(1, item(ends, final) * width - left - (stops.length > 100 ? 0 : 2)) };
  };
  const drag = (event: PointerEvent<HTMLElement>) => {
    if (!event.buttons) return;
    if (event.type === "pointerdown") event.currentTarget.setPointerCapture(event.pointerId);
    else if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
    const share = (event.clientX - event.currentTarget.getBoundingClientRect().x) / width;
    seek(ends.filter((end) => end < share).length);
  };
  const stop = item(stops, at);
  const position = `visit ${formatCount(stop.visit + 1)} of ${formatCount(visits)}`;
  const keyTargets: Record<string, number> = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last };

  return (
    <div className="graph-replay">
      <div className="graph-transport">
        <div className="row">
          <Button variant="quiet" icon={SkipBack} label="Previous visit" onClick={() => seek(at - 1)} />
          <Button
            variant="primary"
            icon={isPlaying ? Pause : Play}
            label={isPlaying ? "Pause" : "Replay the run"}
            onClick={toggle}
          />
          <Button variant="quiet" icon={SkipForward} label="Next visit" onClick={() => seek(at + 1)} />
          <Button
            small
            label={`Speed ${speed}×`}
            onClick={() => setSpeed(item(SPEEDS, (SPEEDS.indexOf(speed) + 1) % SPEEDS.length))}
          >
            {speed}×
          </Button>
        </div>
        <span className="small muted num">
          {sentenceCase(position)}
          {stop.span_ms && ` · ${formatDuration(stop.span_ms[1])}`}
        </span>
      </div>
      <div
        className="graph-track"
        ref={track}
        role="slider"
        tabIndex={0}
        aria-label="Replay"
        aria-valuemin={1}
        aria-valuemax={visits}
        aria-valuenow={stop.visit + 1}
        aria-valuetext={`${stop.node}, ${position}`}
        onPointerDown={drag}
        onPointerMove={drag}
        onKeyDown={({ key }) => key in keyTargets && seek(keyTargets[key] ?? at)}
      >
        {stops.map(({ visit, node, kind, alert, finding }, index) => {
          const place = stretch(index, index);
          const Icon = alert && SEVERITIES[alert === "red" ? "error" : "warning"].icon;
          const title = alert ? `${node}: ${sentenceCase(finding ?? "failed")}` : node;
          return (
            <div
              key={visit}
              className="graph-stop"
              data-kind={kind}
              data-tone={toneOf(alert)}
              data-ahead={index > at || undefined}
              style={place}
              title={title}
            >
              {Icon && <Icon />}
              {place.width > 24 && textWidth(node) + 4 < place.width && node}
            </div>
          );
        })}
        {laps.map(({ number, first, last, cost_usd, unpriced_calls, is_at_cap }) => {
          const place = stretch(stopAt(first), stopAt(last));
          return (
            <div key={first} className="graph-lap num" data-tone={is_at_cap ? "warning" : "neutral"} style={place}>
              {place.width > 36 && `lap ${number}`}
              {place.width > 90 && cost_usd !== null && ` · ${formatCost(cost_usd, unpriced_calls)}`}
            </div>
          );
        })}
        <i className="graph-playhead" style={{ left: item(ends, at) * width - 2 }} />
      </div>
    </div>
  );
}
