import type { Container } from './service.js';

/** A data server that one line of shiponce.json gives an app. It runs as a private service of the same name. */
export interface Addon {
  title: string;
  image: string;
  port: number;
  volume: string;
  /** How its image is run. It takes on the password at every start, so its data opens in a preview or on another server. */
  container(password: string): Container;
  /** What the app's services get. */
  variables(password: string): Record<string, string>;
}

const script = (text: string, env: Container['env']): Container => ({ entrypoint: ['sh', '-c', text], env });

/** The password is in a file, as anyone on the machine can read a program's arguments. */
const keyValueStore = (name: string, title: string, image: string): Addon => ({
  title,
  image,
  port: 6379,
  volume: '/data',
  container: (PASSWORD) =>
    script(
      `printf 'dir /data\\nappendonly yes\\nrequirepass %s\\n' "$PASSWORD" >/tmp/server.conf
exec docker-entrypoint.sh ${name}-server /tmp/server.conf`,
      { PASSWORD },
    ),
  variables(password) {
    const url = `redis://default:${password}@${name}:6379`;
    return {
      REDIS_URL: url,
      [`${name.toUpperCase()}_URL`]: url,
      REDIS_HOST: name,
      REDIS_PORT: '6379',
      REDIS_PASSWORD: password,
    };
  },
});

/** The image makes the user only in an empty volume. */
const MYSQL = `set -- mysqld --skip-log-bin
if [ -d /var/lib/mysql/mysql ]; then
  cat >/tmp/login.sql <<END
CREATE DATABASE IF NOT EXISTS app;
CREATE USER IF NOT EXISTS 'app'@'%';
ALTER USER 'app'@'%' IDENTIFIED BY '$MYSQL_PASSWORD';
GRANT ALL ON app.* TO 'app'@'%';
ALTER USER 'root'@'localhost' IDENTIFIED BY '$MYSQL_ROOT_PASSWORD';
END
  set -- "$@" --init-file=/tmp/login.sql
fi
exec docker-entrypoint.sh "$@"`;

/** A user can be changed without a login only while the server checks none, so it then listens to its own container alone. */
const MONGODB = `set -e
mark=$(printf %s "$PASSWORD" | sha256sum)
if [ "$(cat /data/db/.login 2>/dev/null)" != "$mark" ]; then
  mongod --bind_ip 127.0.0.1 --nounixsocket --fork --logpath /tmp/login.log || { cat /tmp/login.log; exit 1; }
  HOME=/tmp mongosh --quiet --host 127.0.0.1 admin --eval 'const pwd = process.env.PASSWORD;
    db.getUser("app") ? db.changeUserPassword("app", pwd) : db.createUser({ user: "app", pwd, roles: ["root"] })'
  mongod --shutdown
  echo "$mark" >/data/db/.login
fi
exec docker-entrypoint.sh mongod --auth --bind_ip_all`;

export const ADDONS = {
  redis: keyValueStore('redis', 'Redis', 'redis:7.2'),
  valkey: keyValueStore('valkey', 'Valkey', 'valkey/valkey:8'),
  mysql: {
    title: 'MySQL',
    image: 'mysql:8.4',
    port: 3306,
    volume: '/var/lib/mysql',
    container: (password) =>
      script(MYSQL, {
        MYSQL_DATABASE: 'app',
        MYSQL_USER: 'app',
        MYSQL_PASSWORD: password,
        MYSQL_ROOT_HOST: 'localhost',
        MYSQL_ROOT_PASSWORD: password,
      }),
    variables(password) {
      const url = `mysql://app:${password}@mysql:3306/app`;
      return {
        MYSQL_URL: url,
        DATABASE_URL: url,
        MYSQL_HOST: 'mysql',
        MYSQL_PORT: '3306',
        MYSQL_USER: 'app',
        MYSQL_PASSWORD: password,
        MYSQL_DATABASE: 'app',
      };
    },
  },
  mongodb: {
    title: 'MongoDB',
    image: 'mongo:8.0',
    port: 27017,
    volume: '/data/db',
    container: (PASSWORD) => script(MONGODB, { PASSWORD }),
    variables(password) {
      const url = `mongodb://app:${password}@mongodb:27017/app?authSource=admin`;
      return { MONGODB_URI: url, MONGODB_URL: url, MONGO_URI: url, MONGO_URL: url, DB_NAME: 'app' };
    },
  },
} satisfies Record<string, Addon>;

export type AddonName = keyof typeof ADDONS;
export const ADDON_NAMES = Object.keys(ADDONS) as AddonName[];

/** A value that only makes sense on its author's machine, as in an imported .env file, gives way to an add-on's. */
export const isOwnMachine = (value: string) => /(^|\/\/|@)(localhost|127\.0\.0\.1)($|[:/])/.test(value);
