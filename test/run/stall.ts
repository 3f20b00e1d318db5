/**
 * `stalled` resolves once a crawl has visited at least `least` URLs and a progress report shows no more than the last.
 * A crawl that nothing holds back stalls only at its end.
 */
export function watchForStall(least) {
  let onProgress;
  let before;
  const stalled = new Promise((resolve) => {
    onProgress = ({ totals: { visited } }) => {
      if (visited >= least && visited === before) resolve(visited);
      before = visited;
    };
  });
  return { onProgress, stalled };
}
