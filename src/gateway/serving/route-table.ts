import type { Route, RouteChange } from '../../routing/route.js';

export class RouteTable {
  readonly #byProject = new Map<string, Route>();
  readonly #byHost = new Map<string, Route>();

  get size(): number {
    return this.#byProject.size;
  }

  apply({ projectId, route }: RouteChange): void {
    const before = this.#byProject.get(projectId);
    // A host may already have moved to another project.
    for (const host of before?.hosts ?? []) if (this.#byHost.get(host) === before) this.#byHost.delete(host);
    if (!route) {
      this.#byProject.delete(projectId);
      return;
    }
    this.#byProject.set(projectId, route);
    for (const host of route.hosts) this.#byHost.set(host, route);
  }

  ofHost(host: string): Route | undefined {
    const route = this.#byHost.get(host);
    return route && (route.expiresAt === null || Date.now() < route.expiresAt) ? route : undefined;
  }

  ofProject(projectId: string): Route | undefined {
    return this.#byProject.get(projectId);
  }
}
