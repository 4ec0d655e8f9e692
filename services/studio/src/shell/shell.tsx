import { UnstyledButton, useMantineColorScheme } from "@mantine/core";
import {
  Activity,
  ChevronsUpDown,
  FolderTree,
  KeyRound,
  LayoutDashboard,
  LogOut,
  Monitor,
  Moon,
  Settings,
  Sun,
  Waypoints,
  Zap,
} from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { api } from "../api/client.ts";
import { notify, notifyError, useProjects } from "../api/queries.ts";
import { useSession } from "../api/session.ts";
import { links, nameIn } from "../ui/address.ts";
import { CommandMenu } from "../ui/buttons.tsx";
import { showForm } from "../ui/form.tsx";
import { Initial } from "../ui/named.tsx";
import logo from "./logo.svg";
import "./shell.css";
import { signOut } from "./sign-in.tsx";

const SECTIONS = [
  ["Overview", "/", LayoutDashboard],
  ["Explorer", "/projects", FolderTree],
  ["Triggers", "/triggers", Zap],
  ["Executions", "/executions", Activity],
  ["Data discovery", "/discovery", Waypoints],
  ["Settings", "/settings", Settings],
] as const;

const changePassword = (): void =>
  showForm({
    title: "Change your password",
    action: "Change",
    intro: "Your other sessions will end.",
    fields: [
      { key: "current", label: "Current password", kind: "password", required: true },
      { key: "password", label: "New password", kind: "password", required: true },
    ],
    onSubmit: (body) => api("/session/password", { method: "PUT", body }).then(() => notify("Password changed")),
  });

function Account(): ReactNode {
  const { name, kind, version } = useSession();
  const { setColorScheme } = useMantineColorScheme();
  const shown = kind === "token" ? "Administrator" : name;
  return (
    <CommandMenu
      label="Account"
      commands={[
        { label: "Light theme", icon: Sun, onClick: () => setColorScheme("light") },
        { label: "Dark theme", icon: Moon, onClick: () => setColorScheme("dark") },
        { label: "System theme", icon: Monitor, onClick: () => setColorScheme("auto") },
        kind === "user" && { label: "Change password", icon: KeyRound, onClick: changePassword },
        { label: "Sign out", icon: LogOut, onClick: () => signOut().catch(notifyError) },
      ]}
    >
      <UnstyledButton className="account row">
        <Initial of={shown} />
        <span className="clip">
          <div className="strong clip">{shown}</div>
          <div className="caption">Logicrail {version}</div>
        </span>
        <ChevronsUpDown className="muted end" />
      </UnstyledButton>
    </CommandMenu>
  );
}

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const [, section, project] = useLocation()[0].split("/");
  const open = section === "projects" && project ? nameIn(project) : undefined;
  const projects = useProjects().data ?? [];
  return (
    <div className="shell">
      <a className="skip" href="#main">
        Skip to content
      </a>
      <nav className="sidebar" aria-label="Main">
        <Link href="/" className="brand">
          <img src={logo} alt="" width={24} />
          <span>Logicrail</span>
        </Link>
        {SECTIONS.map(([label, href, Icon]) => (
          <Link key={href} href={href} aria-current={href === `/${section}` && !open ? "page" : undefined}>
            <Icon />
            <span>{label}</span>
          </Link>
        ))}
        <div className="sidebar-projects">
          {projects.length > 0 && <span className="caption">Projects</span>}
          {projects.map(({ name }) => (
            <Link key={name} href={links.project(name)} aria-current={name === open ? "page" : undefined}>
              <Initial of={name} />
              <span className="clip">{name}</span>
            </Link>
          ))}
        </div>
        <Account />
      </nav>
      <main id="main" tabIndex={-1}>
        {children}
      </main>
    </div>
  );
}
