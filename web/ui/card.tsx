import { type ReactNode, useId } from 'react';

interface CardProps {
  title: string;
  about?: ReactNode;
  /** Shown opposite the title. */
  aside?: ReactNode;
  children?: ReactNode;
}

export function Card({ title, about, aside, children }: CardProps) {
  const id = useId();
  return (
    <section className="card stack" aria-labelledby={id}>
      <header className="row spread">
        <div className="grow">
          <h2 id={id}>{title}</h2>
          {about && <p className="muted">{about}</p>}
        </div>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Empty({ icon, title, children }: { icon: ReactNode; title: string; children: ReactNode }) {
  return (
    <section className="card empty">
      {icon}
      <h2>{title}</h2>
      {children}
    </section>
  );
}
