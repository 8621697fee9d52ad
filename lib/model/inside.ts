import { z } from "zod";

const Target = z.string().min(1).max(320);
const Cells = z.number().int().min(1).max(65_535);

export const ExecQuery = z.object({
  workload: Target.describe("Such as web, deployment/web, or a pod's name"),
  container: z.string().max(63).optional().describe("By default the one that kubectl would take"),
  command: z.array(z.string()).min(1).optional().describe("The program and its arguments. By default a shell"),
  stdin: z.boolean().optional(),
  tty: z.boolean().optional(),
  columns: Cells.optional(),
  rows: Cells.optional(),
});
export type ExecQuery = z.infer<typeof ExecQuery>;

export const PortForwardQuery = z.object({
  target: Target.describe("Such as service/web, deployment/web, or a pod's name"),
  ports: z.array(z.string().min(1).max(63)).min(1).max(20).describe("Each a port's number or name, as text"),
});
export type PortForwardQuery = z.infer<typeof PortForwardQuery>;
