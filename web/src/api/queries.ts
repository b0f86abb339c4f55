import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type {
  JobDetail,
  JobList,
  JobListQuery,
  Line,
  Login,
  QueueList,
  StrategyList,
  Timeline,
} from "../../../src/server/api";
import { LIVE } from "./cache";
import { request } from "./request";

export const PAGE_SIZE = 50;
const TIMELINE_JOBS = 1000;

export function useQueues(): UseQueryResult<QueueList> {
  return useQuery({ queryKey: [LIVE, "queues"], queryFn: () => request("GET /queues") });
}

export function useLine(queue: string, offset: number): UseQueryResult<Line> {
  return useQuery({
    queryKey: [LIVE, "line", queue, offset],
    queryFn: () => request("GET /queues/:name/line", { param: queue, query: { offset, limit: PAGE_SIZE } }),
    placeholderData: keepPreviousData,
  });
}

export function useJobs(query: JobListQuery & { limit: number }): UseQueryResult<JobList> {
  return useQuery({
    queryKey: [LIVE, "jobs", query],
    queryFn: () => request("GET /jobs", { query }),
    placeholderData: keepPreviousData,
  });
}

export function useJob(id: string): UseQueryResult<JobDetail> {
  return useQuery({ queryKey: [LIVE, "job", id], queryFn: () => request("GET /jobs/:id", { param: id }) });
}

export function useLogin(): UseQueryResult<Login> {
  return useQuery({ queryKey: ["login"], queryFn: () => request("GET /login"), gcTime: 0 });
}

export function useTimeline(queue: string): UseQueryResult<Timeline> {
  return useQuery({
    queryKey: [LIVE, "timeline", queue],
    queryFn: () => request("GET /timeline", { query: { queue, limit: TIMELINE_JOBS } }),
    placeholderData: keepPreviousData,
  });
}

export function useStrategies(): StrategyList["strategies"] {
  const { data } = useQuery({ queryKey: ["strategies"], queryFn: () => request("GET /strategies") });
  return data?.strategies ?? [];
}
