import { pipeline } from "./001-pipeline.js";
import { rejections } from "./002-rejections.js";
import { panel } from "./003-panel.js";

import type { Migration } from "./migration.js";

/** A migration's version is its place in this list, from 1. A released one never changes. */
export const migrations: Migration[] = [pipeline, rejections, panel];
