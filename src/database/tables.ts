import type { AccountTables } from './tables/accounts.js';
import type { AppDatabaseTables } from './tables/app-databases.js';
import type { DomainTables } from './tables/domains.js';
import type { FileTables } from './tables/files.js';
import type { NotificationTables } from './tables/notifications.js';
import type { PublishingTables } from './tables/publishing.js';
import type { RegistryTables } from './tables/registries.js';
import type { ReleaseTables } from './tables/releases.js';
import type { RoutingTables } from './tables/routing.js';
import type { RunTables } from './tables/runs.js';
import type { SnapshotTables } from './tables/snapshots.js';
import type { SourceTables } from './tables/sources.js';
import type { WatchTables } from './tables/watch.js';

/** Both databases hold only text and numbers: times are milliseconds since 1970, and flags are 0 or 1. */
export type Tables = AccountTables &
  AppDatabaseTables &
  PublishingTables &
  RegistryTables &
  ReleaseTables &
  FileTables &
  RoutingTables &
  RunTables &
  SourceTables &
  DomainTables &
  WatchTables &
  SnapshotTables &
  NotificationTables;
