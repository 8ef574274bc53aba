import { shellWord } from '../../files/shell-word.js';
import { nameOf } from '../source-files.js';
import type { Folder } from './language.js';
import { lineFor, wantedIn } from './toolchains.js';
import { firstOf, language, textIn, type Way } from './way.js';

const MANIFESTS = ['pom.xml', 'build.gradle', 'build.gradle.kts'];
const SERVERS =
  /spring-boot|org\.springframework\.boot|quarkus|micronaut|ktor|javalin|vertx|jetty|sparkjava|dropwizard/;
const MAKES_WHOLE_JAR =
  /spring-boot-maven-plugin|org\.springframework\.boot['"]|shade-plugin|assembly-plugin|micronaut-maven/;
const VERSION =
  /(?:<(?:java\.version|maven\.compiler\.(?:release|target)|release)>|JavaLanguageVersion\.of\(|jvmToolchain\(|JavaVersion\.VERSION_|Compatibility *= *['"]?|java\.runtime\.version *= *)(?:1[._])?(\d{1,2})\b/;
const PORTS = ['SERVER', 'QUARKUS_HTTP', 'MICRONAUT_SERVER'].map((name) => `${name}_PORT="$PORT"`).join(' ');

export const java = language({
  manifests: MANIFESTS,
  commands: /\b(java|mvnw?|gradlew?)\s|(target|build)\//,
  outranksNode: MANIFESTS,
  applies: (folder) => firstOf(folder, MANIFESTS) !== undefined,
  async wayOf(folder) {
    const manifest = firstOf(folder, MANIFESTS) ?? '';
    const text = await textIn(folder, manifest);
    if (/android/.test(text)) return undefined;
    const isMaven = manifest === 'pom.xml';
    const wrapper = isMaven
      ? ['mvnw', '.mvn/wrapper/maven-wrapper.properties']
      : ['gradlew', 'gradle/wrapper/gradle-wrapper.jar'];
    const isWrapped = wrapper.every((name) => firstOf(folder, [name]));
    const tool = isMaven ? 'mvn' : 'gradle';
    // A wrapper often comes without its permission to run, or with the line ends of Windows.
    const call = isWrapped ? `tr -d '\\r' <${wrapper[0]} >.${tool}w && sh ./.${tool}w` : tool;
    const flags = isMaven
      ? '-B -ntp -DskipTests -Dmaven.repo.local="$MAVEN_USER_HOME/repository"'
      : '--no-daemon -x test';
    const { goals, link, start } = await packagingOf(folder, text, isMaven);
    const wanted =
      wantedIn('system.properties', VERSION.exec(await textIn(folder, 'system.properties'))?.[1]) ??
      wantedIn(manifest, VERSION.exec(text)?.[1]);
    const line = lineFor(['21', '17', '25'], wanted);
    return {
      toolchain: {
        name: 'Java',
        wanted,
        build: { image: isMaven ? `maven:3-eclipse-temurin-${line}` : `gradle:jdk${line}` },
        run: { image: `eclipse-temurin:${line}-jre` },
        programs: ['javac', 'java', 'jar'],
        needs: isWrapped ? [] : [tool],
        howToGet: `on Debian or Ubuntu run \`apt install default-jdk-headless ${isMaven ? 'maven' : 'gradle'}\`, or see https://adoptium.net`,
      },
      // Maven's image sets MAVEN_CONFIG to a folder, which the wrapper takes for arguments.
      setup: 'unset MAVEN_CONFIG',
      runSetup: `if [ -n "$PORT" ]; then export ${PORTS} SERVER_ADDRESS="$HOST" QUARKUS_HTTP_HOST="$HOST"; fi`,
      caches: [isMaven ? 'MAVEN_USER_HOME' : 'GRADLE_USER_HOME'],
      build: [{ label: `${tool} ${goals}`, script: `${call} ${flags} ${goals}` }],
      finish: link ? [{ label: 'find the program', script: link }] : [],
      start,
      listens: SERVERS.test(text) || undefined,
    } satisfies Way;
  },
});

/** What to ask of Maven or Gradle, and how to run what comes of it. */
async function packagingOf({ own, root, settings }: Folder, text: string, isMaven: boolean) {
  const output = isMaven ? 'target' : 'build';
  const goals = isMaven ? 'package' : 'assemble';
  if (/quarkus/.test(text)) {
    return { goals, start: { command: `java -jar ${output}/quarkus-app/quarkus-run.jar`, reason: 'it uses Quarkus' } };
  }
  if (MAKES_WHOLE_JAR.test(text)) {
    const jars = isMaven ? 'target/*.[jw]ar */target/*.[jw]ar' : 'build/libs/*.[jw]ar';
    const link = `mkdir -p .shiponce && ln -sf "../$(ls -S ${jars} 2>/dev/null | head -n 1)" .shiponce/app.jar`;
    return {
      goals,
      link,
      start: { command: 'java -jar .shiponce/app.jar', reason: 'it builds a jar that holds all it needs' },
    };
  }
  if (!isMaven) {
    if (!/\bapplication\b/.test(text)) return { goals: /\bstage\b/.test(text) && settings.start ? 'stage' : goals };
    const link =
      'mkdir -p .shiponce && ln -sf "../$(ls build/install/*/bin/* | grep -v .bat$ | head -n 1)" .shiponce/app';
    return {
      goals: 'assemble installDist',
      link,
      start: { command: '.shiponce/app', reason: 'it is a Gradle application' },
    };
  }
  const sources = own.below(root).filter((path) => /(^|\/)src\/main\/java\/.*\.java$/.test(path));
  const [path] =
    [...((await own.code(sources.slice(0, 400))) ?? [])].find(([, code]) => /\bvoid main\(/.test(code)) ?? [];
  const main = path?.replace(/^.*src\/main\/java\/|\.java$/g, '').replaceAll('/', '.');
  const command = main && `java -cp 'target/classes:target/dependency/*' ${shellWord(main)}`;
  return {
    goals: 'package dependency:copy-dependencies -DincludeScope=runtime',
    start: command ? { command, reason: `${nameOf(path ?? '')} has its main method` } : undefined,
  };
}
