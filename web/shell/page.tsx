import { Compass } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { Empty } from '../ui/card.js';
import { pathTo } from './route.js';

interface PageProps {
  title: string;
  about?: ReactNode;
  badge?: ReactNode;
  aside?: ReactNode;
  children: ReactNode;
}

export function Page({ title, about, badge, aside, children }: PageProps) {
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    document.title = `${title} · Shiponce`;
    // The link that led here may be gone, and with it the keyboard's place.
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [title]);
  return (
    <main ref={main} className="stack" tabIndex={-1}>
      <header className="row spread">
        <div className="grow">
          <div className="row">
            <h1>{title}</h1>
            {badge}
          </div>
          {about && <p className="muted">{about}</p>}
        </div>
        {aside}
      </header>
      {children}
    </main>
  );
}

export function NoSuchPage() {
  return (
    <Empty icon={<Compass />} title="There is no such page">
      <a href={pathTo()}>Go to the start</a>
    </Empty>
  );
}

export function Links({ links, current }: { links: { href: string; label: string }[]; current: string }) {
  return links.map(({ href, label }) => (
    <a key={href} href={href} aria-current={href === current ? 'page' : undefined}>
      {label}
    </a>
  ));
}
