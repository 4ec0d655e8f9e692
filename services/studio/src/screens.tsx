import { Compass } from "lucide-react";
import { lazy, type ReactNode, Suspense } from "react";
import { Redirect, Route, Switch, useLocation } from "wouter";
import { Overview } from "./overview/overview.tsx";
import { Boundary } from "./shell/boundary.tsx";
import { nameIn } from "./ui/address.ts";
import { Empty, Loading } from "./ui/states.tsx";

const Explorer = lazy(() => import("./explorer/explorer.tsx"));
const Project = lazy(() => import("./project/project.tsx"));
const Triggers = lazy(() => import("./triggers/all-triggers.tsx"));
const Executions = lazy(() => import("./executions/executions.tsx"));
const Execution = lazy(() => import("./executions/execution.tsx"));
const Discovery = lazy(() => import("./discovery/discovery.tsx"));
const Settings = lazy(() => import("./settings/settings.tsx"));

/** The server must answer each of these paths with the page: see services/control/studio.ts. */
export function Screens(): ReactNode {
  const [path] = useLocation();
  return (
    <Boundary path={path}>
      <Suspense fallback={<Loading />}>
        <Switch>
          <Route path="/" component={Overview} />
          <Route path="/projects" component={Explorer} />
          <Route<{ project: string; tab?: string; process?: string }> path="/projects/:project/:tab?/:process?">
            {({ project, tab, process }) => (
              <Project key={project} project={nameIn(project)} tab={tab} process={process && nameIn(process)} />
            )}
          </Route>
          <Route path="/triggers" component={Triggers} />
          <Route path="/executions" component={Executions} />
          <Route path="/executions/:id">{({ id }) => <Execution key={id} id={id} />}</Route>
          <Route path="/discovery" component={Discovery} />
          <Route path="/settings/:section">{({ section }) => <Settings section={section} />}</Route>
          <Route path="/settings">
            <Redirect to="/settings/agents" replace />
          </Route>
          <Route>
            <Empty icon={Compass} title="There is no such page" />
          </Route>
        </Switch>
      </Suspense>
    </Boundary>
  );
}
