import { build } from 'esbuild';
import { expect, test } from 'vitest';

test('the SDK bundles for a browser, with no server code and no zod', async () => {
  const entryPoints = ['src/clients/sdk/index.ts'];
  const { metafile } = await build({ entryPoints, bundle: true, platform: 'browser', write: false, metafile: true });

  const inputs = Object.keys(metafile.inputs);
  expect(inputs.filter((path) => /^src\/(?!clients\/sdk\/|contract\/|files\/)|node_modules\/zod\//.test(path))).toEqual(
    [],
  );
  expect(inputs).toContain('src/clients/sdk/follow.ts');
});
