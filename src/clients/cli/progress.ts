import { styleText } from 'node:util';
import { plain } from '../../logs/plain-text.js';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const CLEAR_LINE = '\r\x1b[2K';

/** CI services cut a job's output after a few megabytes, and the end is what matters. */
const SHOWN_CHARACTERS = 1_000_000;
const END_CHARACTERS = 20_000;

export type Display = ReturnType<typeof startDisplay>;

/** Progress on standard error. On a terminal the current stage spins below the log; elsewhere each is a plain line. */
export function startDisplay(stream: NodeJS.WriteStream = process.stderr, env = process.env) {
  const terminal = stream.isTTY && env.TERM !== 'dumb';
  const paint = (style: 'dim' | 'green' | 'cyan', text: string) =>
    terminal && stream.hasColors() ? styleText(style, text, { validateStream: false }) : text;
  let stage: { name: string; since: number; detail?: string } | undefined;
  let frame = 0;
  let shown = 0;
  let held = '';

  const seconds = () => `${((Date.now() - (stage?.since ?? 0)) / 1000).toFixed(1)} s`;
  function write(lines: string) {
    if (!terminal) return void stream.write(lines);
    const label = stage && `${stage.name} ${stage.detail ?? seconds()}`.slice(0, (stream.columns || 80) - 3);
    stream.write(CLEAR_LINE + lines + (label ? `${paint('cyan', FRAMES.charAt(frame % FRAMES.length))} ${label}` : ''));
  }
  const spin = () => {
    frame++;
    write('');
  };
  const timer = terminal ? setInterval(spin, 80).unref() : undefined;

  const writeLog = (text: string) => write(`${paint('dim', plain(text).replace(/\n$/, '').replace(/^/gm, '  '))}\n`);

  function leaveStage(completed: boolean) {
    if (held) writeLog(held.length < END_CHARACTERS ? held : `…${held}`);
    held = '';
    const line =
      stage && terminal && completed ? `${paint('green', '✓')} ${stage.name} ${paint('dim', seconds())}\n` : '';
    stage = undefined;
    write(line);
  }

  return {
    stage(name: string) {
      if (name === stage?.name) return;
      leaveStage(true);
      stage = { name, since: Date.now() };
      write(terminal ? '' : `${name}\n`);
    },
    endStage: () => leaveStage(true),
    /** Shown beside the stage in place of its time, on a terminal only. */
    detail(detail: string) {
      if (stage) stage.detail = detail;
    },
    note: (text: string) => write(`${plain(text)}\n`),
    log(text: string) {
      if (shown > SHOWN_CHARACTERS) {
        held = (held + text).slice(-END_CHARACTERS);
        return;
      }
      shown += text.length;
      writeLog(text);
      if (shown > SHOWN_CHARACTERS) write('The log is long, so only the end of each stage is shown from here.\n');
    },
    stop(completed: boolean) {
      clearInterval(timer);
      leaveStage(completed);
    },
  };
}
