"use client";
import clsx from "clsx";
import { Check, ChevronDown, type LucideIcon } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import {
  cloneElement,
  useEffect,
  useRef,
  useState,
  type ComponentProps,
  type ReactElement,
  type ReactNode,
} from "react";
import { buttonStyle } from "./button-style";

interface MenuProps {
  trigger: ReactElement<ComponentProps<"button">>;
  align?: "start" | "end";
  children: ReactNode;
}

/** Until its first use it is only its button, since a list has one in each row. */
export function Menu(props: MenuProps): ReactNode {
  const [used, setUsed] = useState<{ byKey: boolean }>();
  if (used) return <UsedMenu {...props} {...used} />;
  return cloneElement(props.trigger, {
    "aria-haspopup": "menu",
    "aria-expanded": false,
    onClick: ({ detail }) => setUsed({ byKey: detail === 0 }),
    onKeyDown(event) {
      if (event.key !== "ArrowDown") return;
      event.preventDefault();
      setUsed({ byKey: true });
    },
  });
}

function UsedMenu({ trigger, align = "end", byKey, children }: MenuProps & { byKey: boolean }): ReactNode {
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (!byKey) return;
    // Radix starts on the first item only if it has seen the key itself.
    button.current?.focus();
    button.current?.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown", bubbles: true, cancelable: true }));
  }, [byKey]);
  return (
    <DropdownMenu.Root modal={false} defaultOpen={!byKey}>
      <DropdownMenu.Trigger asChild ref={button}>
        {trigger}
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal container={typeof document === "undefined" ? null : document.getElementById("content")}>
        <DropdownMenu.Content
          align={align}
          sideOffset={4}
          collisionPadding={8}
          className="floating max-h-(--radix-dropdown-menu-content-available-height) max-w-80 min-w-48 overflow-y-auto p-1 outline-none"
        >
          {children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

export interface MenuAction {
  label: string;
  icon: LucideIcon;
  run: () => void;
  /** Why it may not be used now. */
  refusal?: string | undefined;
  danger?: boolean;
}

/** `children` are a second line. */
export function MenuItem({ action, children }: { action: MenuAction; children?: ReactNode }): ReactNode {
  const { label, icon: Icon, run, refusal, danger } = action;
  return (
    <DropdownMenu.Item
      disabled={refusal !== undefined}
      onSelect={run}
      className={clsx("option py-1", danger && !refusal && "text-bad")}
    >
      <Icon className={clsx(!danger && "text-muted")} />
      <span>
        {label}
        {refusal && <span className="block text-xs">{refusal}</span>}
        {children && <span className="block text-xs text-muted wrap-anywhere">{children}</span>}
      </span>
    </DropdownMenu.Item>
  );
}

export interface Choice<Value extends string> {
  value: Value;
  label: ReactNode;
}

interface ChoicesProps<Value extends string> {
  value: Value | null;
  choices: Choice<Value>[];
  /** The label of the empty choice, if there may be one. */
  none?: string;
  onChange: (value: Value | null) => void;
}

export function MenuChoices<Value extends string>({ value, choices, none, onChange }: ChoicesProps<Value>): ReactNode {
  return (
    <DropdownMenu.RadioGroup
      value={value ?? ""}
      onValueChange={(next) => onChange(choices.find((choice) => choice.value === next)?.value ?? null)}
    >
      {[...(none ? [{ value: "", label: none }] : []), ...choices].map((choice) => (
        <DropdownMenu.RadioItem key={choice.value} value={choice.value} className="option">
          <span className="flex min-w-0 flex-1 items-center wrap-anywhere">{choice.label}</span>
          <DropdownMenu.ItemIndicator>
            <Check />
          </DropdownMenu.ItemIndicator>
        </DropdownMenu.RadioItem>
      ))}
    </DropdownMenu.RadioGroup>
  );
}

/** A button that names what is chosen, and opens the choices. */
export function Picker<Value extends string>({ label, ...props }: ChoicesProps<Value> & { label: string }): ReactNode {
  const chosen = props.choices.find((choice) => choice.value === props.value)?.label ?? props.value;
  return (
    <Menu
      align="start"
      trigger={
        <button type="button" className={clsx(buttonStyle(), "max-w-full")}>
          <span className="font-normal text-muted">{label}</span>{" "}
          {chosen && <span className="max-w-56 truncate *:align-top">{chosen}</span>}
          <ChevronDown className="text-muted" />
        </button>
      }
    >
      <MenuChoices {...props} />
    </Menu>
  );
}
