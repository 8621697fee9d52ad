import { FolderGit2 } from "lucide-react";
import type { ReactNode } from "react";
import { useOverview } from "@/components/data/live";
import { Empty } from "@/components/ui/empty";
import { Prose } from "@/components/ui/prose";

const example = `projects:
  shop:
    source:
      git: https://HOST/shop.git
    manifests: deploy/review`;

export function NoProjects(): ReactNode {
  const next = useOverview().hasConfigFile
    ? "It shows here once the file is saved."
    : "Then start Offshoot with `offshoot serve --config offshoot.yaml`.";
  return (
    <Empty icon={FolderGit2} title="Add a project">
      <p>
        <Prose>
          A project says where a branch’s manifests come from. Run `offshoot init` in its repository, or write one in
          `offshoot.yaml`:
        </Prose>
      </p>
      <pre className="rounded-md border bg-canvas p-3 text-left text-xs leading-5 whitespace-pre-wrap text-ink">
        {example}
      </pre>
      <p>
        <Prose>{next}</Prose>
      </p>
    </Empty>
  );
}
