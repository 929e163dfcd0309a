// Keeping up with the store, which this page's own work and other commands may change at any time.

import { complain, get, latest } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { set, state, watch } from "./state.js";

const [PULSE_MS, BUSY_PULSE_MS] = [1500, 300];
let wanted;
let version;
let timer;

/** The first of the candidates that is allowed. */
const among = (allowed, ...candidates) => [...candidates, ...allowed].find((each) => allowed.includes(each)) ?? "";

/** Damage that only its pictures show must not keep the page from opening, so at first other regions are tried. */
async function readRegion(store, names) {
  const name = among(names, wanted, state.region?.name);
  try {
    return { ...store.regions[name], ...(await get("region", { region: name })) };
  } catch (error) {
    const others = names.filter((each) => each !== name);
    if (state.region || !others.length) throw error;
    complain(error);
    wanted = null;
    return readRegion(store, others);
  }
}

async function read() {
  const store = await get("store");
  const damage = Object.entries(store.damaged).map(([name, cause]) => new Error(`Region ${name}: ${cause}`));
  if (!Object.keys(store.regions).length) throw damage[0];
  if (!state.region) damage.forEach(complain);
  const region = await readRegion(store, Object.keys(store.regions));
  const layers = Object.keys(region.layers);
  const moved = state.region && state.region.name !== region.name;
  const layer = state.layer === "" && !moved ? "" : among(layers, state.layer, "sam2");
  set({
    store,
    region,
    layer: layers.length ? layer : null,
    other: among(["", ...layers.filter((each) => layer && each !== layer)], state.other),
    frame: moved ? 0 : Math.max(0, Math.min(state.frame, region.frames - 1)),
    picture: among(Object.keys(region.pictures), state.picture),
    sensor: among(Object.keys(region.sensors), state.sensor, "wind_speed"),
    ...(moved && { shown: null, curves: null, playing: false }),
  });
}

function failed(error) {
  if (state.region) {
    wanted = state.region.name;
    throw error;
  }
  fill(byId("store-name"), "The store cannot be opened");
  fill(byId("notes"), h("p", error.message));
}

const load = latest(() => read().catch(failed));

export function openRegion(name) {
  wanted = name;
  return load();
}

/** Ask now, and from then on at intervals. */
export const pulse = latest(async () => {
  clearTimeout(timer);
  const answer = await get("pulse").catch(complain);
  if (answer && (answer.version !== version || !state.region)) {
    version = answer.version;
    await load();
  }
  if (answer && JSON.stringify(answer.job) !== JSON.stringify(state.job)) set({ job: answer.job });
  timer = setTimeout(pulse, answer?.job?.state === "running" ? BUSY_PULSE_MS : PULSE_MS);
});

export function start(region) {
  wanted = region;
  pulse();
}

const loadCurves = latest(async () => {
  const { region, layer } = state;
  const subject = `${region.name}/${layer}`;
  if (state.curves?.subject !== subject) set({ curves: null });
  if (!layer) return;
  const curves = await get("curves", { layer }).catch((error) => ({ area: [], problem: error.message }));
  if (region === state.region && layer === state.layer) set({ curves: { ...curves, subject } });
});

watch(["region", "layer"], loadCurves);
