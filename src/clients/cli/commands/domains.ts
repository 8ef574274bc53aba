import type { Command } from 'commander';
import type { Domain } from '../../../contract/domains.js';
import { shellWord } from '../../../files/shell-word.js';
import { projectAction } from '../action.js';
import { moment, table } from '../output.js';

export function domainCommands(program: Command): void {
  const domains = program.command('domains').description("manage a project's own domains");

  projectAction(domains.command('list').description('list domains and their certificates'), async (call) => {
    const all = await call.client.domains.list(call.project);
    const rows = all.map(({ name, verified, proof, certificate }) => [
      name,
      verified ? 'verified' : `needs TXT ${proof.name} ${proof.value}`,
      certificate.error ?? (certificate.expiresAt && `until ${moment(certificate.expiresAt)}`),
    ]);
    return { json: { domains: all }, text: table(['DOMAIN', 'STATE', 'CERTIFICATE'], rows, 'No domains.') };
  });

  const add = domains.command('add').description('add a domain, and show how to prove it is yours').argument('<name>');
  projectAction(add, async ({ client, project, args: [name = ''] }) => {
    const domain = await client.domains.add(project, name);
    return { json: { domain }, text: nextStep(project, domain) };
  });

  const verify = domains.command('verify').description('check the proof, and start serving it').argument('<name>');
  projectAction(verify, async ({ client, project, args: [name = ''] }) => {
    const domain = await client.domains.verify(project, name);
    return { json: { domain }, text: nextStep(project, domain) };
  });

  const remove = domains.command('remove').description('stop serving a domain').argument('<name>');
  projectAction(remove, async ({ client, project, args: [name = ''] }) => {
    await client.domains.remove(project, name);
    return { json: { removed: name }, text: `Removed ${name}.` };
  });
}

const nextStep = (project: string, { name, url, verified, proof }: Domain) =>
  verified
    ? `Verified. With its DNS pointing at this server, the app is at ${url}`
    : `Point ${name} at this server, and add this DNS record:\n  ${proof.name}  ${proof.type}  ${proof.value}\n` +
      `Then run: shiponce domains verify ${name} --project ${shellWord(project)}`;
