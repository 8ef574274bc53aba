import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { shellWord } from '../../files/shell-word.js';
import { folderOf, within } from '../source-files.js';
import type { Folder } from './language.js';
import { SMALL_IMAGE, wantedIn } from './toolchains.js';
import { firstOf, language, textIn } from './way.js';

const SERVERS = ['axum', 'actix-web', 'rocket', 'warp', 'poem', 'salvo', 'tide', 'hyper', 'tiny_http', 'loco-rs'];
const NOT_FOR_SERVERS = ['tauri', 'wasm-bindgen', 'yew'];
const MAX_CRATES = 50;

const cargoSchema = z.object({
  package: z
    .object({ name: z.string(), 'default-run': z.string().optional(), 'rust-version': z.unknown().optional() })
    .optional(),
  bin: z.array(z.object({ name: z.string() })).default([]),
  dependencies: z.record(z.string(), z.unknown()).default({}),
});

export const rust = language({
  manifests: ['Cargo.toml'],
  commands: /\bcargo\s|target\/release\//,
  applies: (folder) => firstOf(folder, ['Cargo.toml']) !== undefined,
  async wayOf(folder) {
    const crates = await programsIn(folder);
    const main = crates.find(({ listens }) => listens) ?? crates[0];
    if (!main || (!main.listens && !folder.settings.start && firstOf(folder, ['index.html']))) return undefined;
    const file = firstOf(folder, ['rust-toolchain.toml', 'rust-toolchain']);
    const pinned = file && /^(?:channel *= *")?(1\.\d+(\.\d+)?)/m.exec(await textIn(folder, file))?.[1];
    return {
      toolchain: {
        name: 'Rust',
        wanted: file && pinned ? wantedIn(file, pinned) : wantedIn('Cargo.toml', main.least && `>=${main.least}`),
        build: { image: `rust:${pinned || 1}` },
        run: SMALL_IMAGE,
        programs: ['rustc', 'cargo'],
        howToGet: 'see https://rustup.rs',
      },
      bins: ['target/release'],
      runSetup: 'if [ -n "$PORT" ]; then export ROCKET_ADDRESS="$HOST" ROCKET_PORT="$PORT"; fi',
      caches: ['CARGO_HOME', 'CARGO_TARGET_DIR'],
      packages: crates.some(({ needs }) => needs.includes('diesel')) ? ['libpq5'] : undefined,
      build: [
        {
          label: 'cargo build --release',
          // Cargo tells an edit by a file's time, and an older version of the app may be published again.
          script: `find . -name node_modules -prune -o -type f -exec touch {} + && cargo build --release`,
        },
      ],
      finish: [
        {
          label: 'keep the programs',
          script: `mkdir -p target/release && find "$CARGO_TARGET_DIR/release" -maxdepth 1 -type f -perm -100 -exec cp {} target/release/ \\;`,
        },
      ],
      start: { command: shellWord(`target/release/${main.program}`), reason: 'Cargo.toml has that program' },
      adapt: (command) => command.replace(/^cargo run( --release)?$/, shellWord(`target/release/${main.program}`)),
      listens: main.listens || undefined,
    };
  },
});

/** The crates of a package or a workspace that make a program, the top one first. */
async function programsIn({ own, root }: Folder) {
  const manifests = own
    .below(root)
    .filter((path) => /(^|\/)Cargo\.toml$/.test(path) && !/(^|\/)(vendor|examples)\//.test(path));
  const crates = [];
  for (const path of manifests.sort((a, b) => a.length - b.length).slice(0, MAX_CRATES)) {
    const { package: crate, bin = [], dependencies = {} } = (await own.parsed(path, cargoSchema, parseToml)) ?? {};
    const needs = Object.keys(dependencies);
    const listens = needs.some((name) => SERVERS.includes(name));
    const hasMain = own.has(within(folderOf(path), 'src/main.rs'));
    const inBin = own.below(within(folderOf(path), 'src/bin'))[0]?.match(/src\/bin\/([\w-]+)/)?.[1];
    const program = crate?.['default-run'] ?? bin[0]?.name ?? (hasMain ? crate?.name : inBin);
    if (!program || (!listens && needs.some((name) => NOT_FOR_SERVERS.includes(name)))) continue;
    const least = crate?.['rust-version'];
    crates.push({ program, needs, listens, least: typeof least === 'string' ? least : undefined });
  }
  return crates;
}
