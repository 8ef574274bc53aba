import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';
import { freePort } from '../../test/support/ports.js';
import { visit } from '../../test/support/visit.js';
import { OTHER_CORES, SERVER_CORE } from './load.js';

const PATH = `${process.env.PATH}:/usr/sbin`;

const nginxConfig = (servers: string) => `daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off; keepalive_requests 100000000;
  ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((use) => `${use}_temp_path temp;`).join(' ')}
  ${servers}
}`;

/** The app behind all three proxies is nginx, so that it is never what limits them. It answers with its port. */
export const APP = {
  'package.json': JSON.stringify({ scripts: { start: 'node server.js' } }),
  'nginx.template': nginxConfig('server { listen 127.0.0.1:PORT; return 200 PORT; }'),
  'server.js': `const fs = require('node:fs');
fs.writeFileSync('nginx.conf', fs.readFileSync('nginx.template', 'utf8').replaceAll('PORT', process.env.PORT));
require('node:child_process').spawn('taskset', ['-c', '${OTHER_CORES}', 'nginx', '-p', '.', '-e', 'stderr', '-c', 'nginx.conf'], {
  stdio: 'inherit',
  env: { PATH: ${JSON.stringify(PATH)} },
});`,
};

/** Each peer serves the folder at `site.localhost` and proxies `app.localhost`, on the server's core. */
export function startNginx(directory: string, appPort: number) {
  return startPeer(directory, (port) => {
    const forwarding = [
      'Host $http_host',
      'X-Forwarded-For $remote_addr',
      'X-Forwarded-Proto $scheme',
      'Connection ""',
    ];
    const servers = `upstream app { server 127.0.0.1:${appPort}; keepalive 256; keepalive_requests 100000000; }
      server { listen 127.0.0.1:${port}; server_name site.localhost; root ${directory}; open_file_cache max=100; }
      server {
        listen 127.0.0.1:${port}; server_name app.localhost;
        location / { proxy_pass http://app; proxy_http_version 1.1; ${forwarding.map((header) => `proxy_set_header ${header};`).join(' ')} }
      }`;
    writeFileSync(join(directory, 'nginx.conf'), nginxConfig(servers));
    return ['nginx', '-p', directory, '-e', 'stderr', '-c', 'nginx.conf'];
  });
}

export function startCaddy(directory: string, appPort: number) {
  return startPeer(directory, (port) => {
    const lines = [
      ...['{', 'admin off', 'auto_https off', '}'],
      ...[`http://site.localhost:${port} {`, 'bind 127.0.0.1', `root * ${directory}`, 'file_server', '}'],
      ...[`http://app.localhost:${port} {`, 'bind 127.0.0.1', `reverse_proxy 127.0.0.1:${appPort} {`],
      ...['transport http {', 'keepalive_idle_conns_per_host 256', '}', '}', '}'],
    ];
    writeFileSync(join(directory, 'Caddyfile'), lines.join('\n'));
    return ['caddy', 'run', '--config', 'Caddyfile'];
  });
}

async function startPeer(directory: string, command: (port: number) => string[]) {
  const port = await freePort();
  const env = { PATH, HOME: directory, XDG_CONFIG_HOME: directory, XDG_DATA_HOME: directory };
  const child = execa('taskset', ['-c', SERVER_CORE, ...command(port)], { cwd: directory, env, reject: false });
  while (!(await visit(`http://app.localhost:${port}`).catch(() => false))) {
    if (child.exitCode !== null) throw new Error(`A peer did not start: ${(await child).message}`);
    await delay(50);
  }
  return { pid: child.pid, port, stop: () => child.kill() && child };
}
