import type { Limits } from '../../src/clients/sdk/index.js';
import { duration, size } from '../ui/quantities.js';

const plain = (amount: number) => amount.toLocaleString('en');

interface Limit {
  key: keyof Limits;
  label: string;
  show(amount: number): string;
  /** What people type it in, where that is not the API's unit. */
  unit?: { name: string; scale: number };
}

export const LIMITS: Limit[] = [
  { key: 'projects', label: 'Projects', show: plain },
  { key: 'storageBytes', label: 'Storage', show: size, unit: { name: 'MB', scale: 1_000_000 } },
  { key: 'appDiskBytes', label: 'Disk for each app', show: size, unit: { name: 'MB', scale: 1_000_000 } },
  { key: 'requestsPerMinute', label: 'API requests a minute', show: plain },
  {
    key: 'buildSeconds',
    label: 'Build time',
    show: (seconds) => duration(seconds * 1000),
    unit: { name: 'seconds', scale: 1 },
  },
  { key: 'parallelBuilds', label: 'Parallel builds', show: plain },
  { key: 'parallelRuns', label: 'Parallel runs', show: plain },
];
