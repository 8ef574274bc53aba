import type { PlanAnswer } from './plans.js';
import type { LiveService } from './services.js';

/** Whether it has a process of its own, which prints output and can be restarted. */
export const hasProcess = (service: LiveService) =>
  !service.static && service.type !== 'schedule' && service.type !== 'job';

/** What a service is, in the words that every client uses: `site at /`, `worker`. */
export function roleOf({ type, static: isSite, paths, schedule }: Omit<LiveService, 'state'>): string {
  if (schedule) return `schedule ${schedule.cron} (${schedule.timeZone})`;
  return type === 'web' ? `${isSite ? 'site' : 'server'} at ${paths.join(', ')}` : type;
}

export function planText({ services, notes }: PlanAnswer): string {
  const lines = services.map((service) => `  ${service.name}: ${roleOf(service)}`);
  return ['Nothing was changed. Publishing these files would give:', ...lines, '', ...notes].join('\n').trimEnd();
}
