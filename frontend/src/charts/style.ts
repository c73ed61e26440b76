export const AXIS = { stroke: "#8b95a5", grid: { stroke: "#252c37", width: 1 }, ticks: { show: false } };
