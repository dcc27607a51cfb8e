export function Logo({ size }: { size: number }) {
  return (
    <svg width={size} height={size} viewBox="0 0 22 22" aria-hidden="true">
      <rect width="22" height="22" rx="6" fill="var(--accent)" />
      <path d="M5.5 6.5h6M8 11h7M12.5 15.5h4" stroke="var(--on-solid)" strokeWidth="2.4" strokeLinecap="round" />
    </svg>
  );
}
