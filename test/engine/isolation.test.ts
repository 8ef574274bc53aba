import { execa } from 'execa';
import { expect, test } from 'vitest';
import { APP, evaluate, node, testRuntime } from '../runtimes/conformance-rig.js';
import { ALLOWED, BASE, DOCKER } from './engine.js';
import { hostListener, neighbour, probe, reached } from './neighbours.js';

const HOST = '203.0.113.1';
/** Addresses that are set aside for documentation stand in for the internet. */
const ELSEWHERE = {
  internet: '203.0.113.2',
  allowed: ALLOWED,
  private10: '10.77.0.2',
  private192: '192.168.77.2',
  shared: '100.64.77.2',
};

test("other accounts' code reaches only the internet and what is allowed; the admin's, all but apps and the API", async () => {
  const [service, api] = [await hostListener(), await hostListener()];
  const outsider = await neighbour('lan0', HOST, Object.values(ELSEWHERE));
  const rig = await testRuntime({ ...DOCKER, SHIPONCE_API_HOST: '0.0.0.0', SHIPONCE_API_PORT: String(api) });
  const built = await rig.build(APP);
  const tenant = { trust: 'tenant' };
  const specs = await Promise.all(
    [{ trust: 'admin-account' }, {}, {}, tenant, tenant].map((options) => rig.start(built, {}, options)),
  );
  const [admin, adminApp, sibling, app, tenantApp] = await Promise.all(specs.map(rig.healthy));

  const elsewhere = Object.fromEntries(Object.entries(ELSEWHERE).map(([name, address]) => [name, `${address}:80`]));
  const script = probe({ ...elsewhere, host: `${HOST}:${service}`, api: `${HOST}:${api}`, adminApp, tenantApp });
  const files = { 'probe.js': script };
  async function inBuild(...args) {
    let log = '';
    await rig.build(...args, { ...tenant, log: (text) => (log += text) });
    return log;
  }
  const [byAdmin, byAdminToken, byOutsider, ...byTenant] = await Promise.all([
    evaluate(admin, script),
    evaluate(adminApp, probe({ api: `${HOST}:${api}`, siblingApp: sibling })),
    outsider.reach({ host: `${HOST}:${service}`, adminApp, tenantApp }),
    evaluate(app, script),
    inBuild(files, { build: [node('probe.js')] }),
    inBuild({ ...files, Dockerfile: `FROM ${BASE}\nCOPY probe.js /\nRUN node probe.js` }, {}),
  ]);
  expect(reached(byAdmin)).toEqual([...Object.keys(ELSEWHERE), 'host']);
  expect(reached(byAdminToken)).toEqual([]);
  expect(byOutsider).toEqual(['host']);
  expect(byTenant.map(reached)).toEqual(Array(3).fill(['internet', 'allowed']));

  const { stdout: rules } = await execa('iptables', ['-w', '-S']);
  expect(rules).toContain('-A DOCKER-USER -j SHIPONCE-TENANT-FWD');
  expect(rules).toContain('-A SHIPONCE-TENANT-FWD -d 169.254.0.0/16 -i shiponce-t+ -j REJECT');
  expect(rules).toContain('-A SHIPONCE-TENANT-IN -i shiponce-p+ -j REJECT');
  expect(rules).toContain('-A SHIPONCE-SCOPED-FWD -d 169.254.0.0/16 -i shiponce-s -j REJECT');
  expect((await execa('ip6tables', ['-w', '-S', 'INPUT'])).stdout).toContain('-i shiponce-t+ -j DROP');
});
