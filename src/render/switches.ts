/** Whatever a tab does not hand to us meets a dead end, whichever part of the browser sends it. */
const NO_NETWORK = [
  // This covers IP addresses too, and the proxy's own name.
  '--host-resolver-rules=MAP * ~NOTFOUND',
  '--proxy-server=http://nowhere.invalid:1',
  '--proxy-bypass-list=<-loopback>',
  // UDP takes no proxy. Chrome reads one spelling, and its headless shell the other.
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--disable-quic',
];

const DISABLED_FEATURES = [
  // These speak multicast on the local network.
  'WebRtcHideLocalIpsWithMdns',
  'MediaRouter',
  'DialMediaRouteProvider',
  // This list replaces Playwright's, so it repeats what interception depends on.
  'HttpsUpgrades',
  'HttpsFirstBalancedModeAutoEnable',
  'AvoidCorsURLLoaderRestartOnRedirect',
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'DestroyProfileOnBrowserClose',
  // Work for each page or window that only a person would gain from.
  'RenderDocument',
  'PaintHolding',
  'Prerender2',
  'OptimizationHints',
  'Translate',
  'LensOverlay',
  'AutofillServerCommunication',
  'SpareRendererForSitePerProcess',
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
];

export const SWITCHES: string[] = [
  ...NO_NETWORK,
  `--disable-features=${DISABLED_FEATURES.join(',')}`,
  '--disable-gpu',
  '--deny-permission-prompts',
  // A page that eats memory crashes its tab before it troubles the machine.
  '--js-flags=--max-old-space-size=1024',
];

/** Those of Playwright's switches that take away a defence against pages. */
export const UNWANTED_SWITCHES: string[] = [
  '--disable-popup-blocking',
  '--disable-ipc-flooding-protection',
  '--enable-unsafe-swiftshader',
];
