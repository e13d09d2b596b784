import {
  renderBadge,
  renderCard,
  renderColumns,
  renderHeading,
  renderId,
  renderLink,
  renderTable,
} from "./components.js";

/** @import { Cluster } from "./responses.js" */

/** @param {Cluster} cluster */
export function renderNodesPage({ self, nodes, universes }) {
  const nodeTable = renderTable(Object.entries(nodes), {
    key: ([name]) => name,
    emptyText: "No node holds a lease.",
    columns: [
      [
        "Node",
        ([name]) => [renderId(name), " ", name === self && renderBadge("accent", "Answering")],
      ],
      ["Address", ([, { address }]) => (address ? renderId(address) : "–"), "wide"],
    ],
  });
  const universeTable = renderTable(Object.entries(universes), {
    key: ([name]) => name,
    emptyText: "No node has a universe in its config.",
    columns: [
      ["Universe", ([universe]) => renderLink({ universe }, renderId(universe))],
      [
        "Served by",
        ([, owner]) => (owner ? renderId(owner.node) : renderBadge("error", "No node")),
        "wide",
      ],
    ],
  });
  return [
    renderHeading("Nodes"),
    renderColumns(renderCard("Nodes", nodeTable), renderCard("Universes", universeTable)),
  ];
}
