/** A Node app that answers `<version> <GREETING> <count>`. A POST raises the count, which is kept in its volume. */
export const counterApp = (version) => ({
  'package.json': JSON.stringify({ scripts: { start: 'node server.cjs' } }),
  'shiponce.json': JSON.stringify({ volume: 'data' }),
  'server.cjs': `
    const fs = require('node:fs');
    require('node:http').createServer((request, response) => {
      fs.appendFileSync('data/count', request.method === 'POST' ? '+' : '');
      response.end([${JSON.stringify(version)}, process.env.GREETING, fs.statSync('data/count').size].join(' '));
    }).listen(process.env.PORT, process.env.HOST);`,
});
