import { Download } from 'lucide-react';
import { ErrorNotice } from '../ui/notice.js';
import { useAction } from '../ui/use-action.js';

export function DownloadLog({ name, read }: { name: string; read(): Promise<string> }) {
  const download = useAction(async () => {
    const href = URL.createObjectURL(new Blob([await read()], { type: 'text/plain' }));
    Object.assign(document.createElement('a'), { href, download: `${name}.log` }).click();
    URL.revokeObjectURL(href);
  });
  return (
    <>
      <button type="button" className="plain" onClick={() => download.mutate()}>
        <Download /> Download log
      </button>
      <ErrorNotice error={download.error} />
    </>
  );
}
