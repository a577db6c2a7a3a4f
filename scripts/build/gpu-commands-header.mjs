// Writes "gpu/commands.h" for CMake. Usage: node scripts/build/gpu-commands-header.mjs FOLDER
import { generateGpuCommandsHeader } from './gpu-commands.mjs';

generateGpuCommandsHeader(process.argv[2]);
