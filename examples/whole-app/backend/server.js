import express from 'express';
import { week } from './moon.js';

const app = express();
app.get('/api/moon', (_request, response) => response.json(week()));

const server = app.listen(process.env.PORT ?? 3001, process.env.HOST);
process.once('SIGTERM', () => server.close());
