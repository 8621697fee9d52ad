import type { RouteArguments, RouteResult } from "@/lib/model/route";
import type { MethodRoutes } from "@/lib/model/routes";
import type { Context } from "@/lib/operations/context";

/**
 * The function behind each row of `methodRoutes`. It is called once the row's permission has been checked, and gives
 * only what the context's actor may see.
 */
export type Methods = {
  [Id in keyof MethodRoutes]: (
    context: Context,
    ...args: RouteArguments<MethodRoutes[Id]>
  ) => RouteResult<MethodRoutes[Id]>;
};
