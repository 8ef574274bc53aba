import { execa } from 'execa';

/** The pids of the `nodeApp` builds, commands and instances that run in a data folder. */
export async function appProcesses(dataDir, scripts = 'server|wait') {
  const { stdout } = await execa('ps', ['-A', '-o', 'pid=,args=']);
  const pids = [...stdout.matchAll(new RegExp(`^ *(\\d+) \\S*node (?:--require \\S+ )?(?:${scripts})\\.js`, 'gm'))].map(
    (match) => match[1],
  );
  const folders = await Promise.all(pids.map(workingFolderOf));
  return pids.filter((_, index) => folders[index].includes(dataDir)).map(Number);
}

async function workingFolderOf(pid) {
  const [program, ...args] =
    process.platform === 'linux' ? ['readlink', `/proc/${pid}/cwd`] : ['lsof', '-a', '-d', 'cwd', '-Fn', '-p', pid];
  return (await execa(program, args, { reject: false })).stdout;
}
