// The most memory that a process has had resident. The figure from resourceUsage() starts at that of
// the parent process.
import { existsSync, readFileSync } from 'node:fs';

export const canMeasureResident = existsSync('/proc/self/status');

export function residentPeak(pid = 'self') {
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
}
