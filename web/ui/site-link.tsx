import { ArrowUpRight } from 'lucide-react';

/** A link to a published app, which gets no handle on this window. */
export function SiteLink({ url }: { url: string }) {
  return (
    <a className="site" href={url} target="_blank" rel="noopener noreferrer">
      {new URL(url).host}
      <ArrowUpRight />
    </a>
  );
}
