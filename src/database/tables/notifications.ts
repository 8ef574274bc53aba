import type { Generated, Selectable } from 'kysely';

interface Webhooks {
  id: string;
  account_id: string;
  /** A project's name, or null for all of the account's. */
  project: string | null;
  url: string;
  /** Sealed. */
  secret: string;
  last_error: string | null;
  created_at: number;
}

/** Messages that are still to be delivered. */
interface Outbox {
  id: string;
  /** `EMAIL`, or a webhook's id. With a foreign key, removing a webhook could fail a publish that races it. */
  destination: string;
  /** JSON, whole, so that it outlives its deployment. */
  payload: string;
  /** Whoever raises it sends the message. */
  attempts: Generated<number>;
  /** The next try; during a try, the end of the sender's lease. */
  due_at: number;
  created_at: number;
}

export interface NotificationTables {
  webhooks: Webhooks;
  outbox: Outbox;
}

export type WebhookRow = Selectable<Webhooks>;
export type OutboxRow = Selectable<Outbox>;

export const EMAIL = 'email';
