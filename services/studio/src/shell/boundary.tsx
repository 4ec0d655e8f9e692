import { RotateCw, TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { TextButton } from "../ui/buttons.tsx";
import { Empty } from "../ui/states.tsx";

interface Props {
  path: string;
  children: ReactNode;
}

/** Keeps the navigation when a screen fails, as when its script is gone after an upgrade. */
export class Boundary extends Component<Props, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override componentDidUpdate({ path }: Props): void {
    if (this.state.error && path !== this.props.path) this.setState({ error: undefined });
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    const reload = (
      <TextButton icon={RotateCw} onClick={() => location.reload()}>
        Reload
      </TextButton>
    );
    return (
      <Empty icon={TriangleAlert} title="This page could not be shown" action={reload}>
        {this.state.error.message}
      </Empty>
    );
  }
}
