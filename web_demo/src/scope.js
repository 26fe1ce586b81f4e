/** The app's folder on its host. */
export const SCOPE = new URL(".", location.href).href;

/** All that the app stores goes under this name, so that two apps on one host keep apart. */
export const STORAGE_NAME = `leafmobile ${SCOPE}`;
