import { SunMoon } from 'lucide-react';

const KEY = 'shiponce.theme';

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(KEY) ?? 'system';
}

/** Switches between the system's theme and its opposite. */
function toggle() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const wanted = (localStorage.getItem(KEY) ?? system) === 'dark' ? 'light' : 'dark';
  if (wanted === system) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, wanted);
  applyTheme();
}

export function ThemeButton() {
  return (
    <button type="button" className="plain" aria-label="Switch theme" title="Switch theme" onClick={toggle}>
      <SunMoon />
    </button>
  );
}
