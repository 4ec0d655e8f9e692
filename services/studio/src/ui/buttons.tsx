import { ActionIcon, Button, type ButtonProps, Menu } from "@mantine/core";
import { Ellipsis, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";

interface Command {
  label: string;
  icon: LucideIcon;
  onClick(): unknown;
  disabled?: boolean;
}

export function IconButton({ label, icon: Icon, ...rest }: Command): ReactNode {
  return (
    <ActionIcon aria-label={label} title={label} {...rest}>
      <Icon />
    </ActionIcon>
  );
}

type TextButtonProps = ButtonProps & {
  type?: "submit";
  icon?: LucideIcon;
  primary?: boolean;
  href?: string;
  onClick?(): unknown;
};

export function TextButton({ icon: Icon, primary, href, ...rest }: TextButtonProps): ReactNode {
  const props = { variant: primary ? "filled" : "default", leftSection: Icon && <Icon />, ...rest };
  return href ? <Button component={Link} href={href} {...props} /> : <Button {...props} />;
}

interface MoreProps {
  /** Says what the commands act on, such as "Actions for orders". */
  label: string;
  commands: ((Command & { danger?: boolean }) | false)[];
  /** By default, three dots. */
  children?: ReactNode;
}

export function CommandMenu({ label, commands, children }: MoreProps): ReactNode {
  return (
    <Menu>
      <Menu.Target>
        {children ?? (
          <ActionIcon aria-label={label}>
            <Ellipsis />
          </ActionIcon>
        )}
      </Menu.Target>
      <Menu.Dropdown miw={170}>
        {commands
          .filter((command) => command !== false)
          .map(({ label: text, icon: Icon, danger, ...rest }) => (
            <Menu.Item key={text} leftSection={<Icon />} c={danger ? "var(--bad)" : undefined} {...rest}>
              {text}
            </Menu.Item>
          ))}
      </Menu.Dropdown>
    </Menu>
  );
}
