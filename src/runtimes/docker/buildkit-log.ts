import { StringDecoder } from 'node:string_decoder';
import protobuf from 'protobufjs';
import type { Progress } from './streams.js';

const Status = protobuf
  .parse(`syntax = "proto3";
    message Status { repeated Step steps = 1; repeated Output outputs = 3; }
    message Step { string digest = 1; string name = 3; bool cached = 4; bytes started = 5; }
    message Output { string step = 1; bytes text = 4; }`)
  .root.lookupType('Status');

interface Status {
  steps: { digest: string; name: string; cached: boolean; started: Uint8Array }[];
  outputs: { step: string; text: Buffer }[];
}

/** Turns BuildKit's trace into a log. Output passes unchanged, so that a secret cut in two can still be masked. */
export function buildKitLog(log: (text: string) => void): (event: Progress) => void {
  const decoders = new Map<string, StringDecoder>();
  return ({ id, aux }) => {
    if (id !== 'moby.buildkit.trace' || typeof aux !== 'string') return;
    const { steps, outputs } = Status.decode(Buffer.from(aux, 'base64')) as unknown as Status;
    for (const { digest, name, cached, started } of steps) {
      if (decoders.has(digest) || started.length === 0) continue;
      decoders.set(digest, new StringDecoder());
      log(`${name}${cached ? ' (cached)' : ''}\n`);
    }
    for (const { step, text } of outputs) log(decoders.get(step)?.write(text) ?? text.toString());
  };
}
