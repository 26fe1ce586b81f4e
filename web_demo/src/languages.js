// Which of the app's languages a phone gets. Languages.java has the same rule.

/**
 * The first of the phone's that the app has, else the app's first.
 * @template {{ tag: string }} Language
 * @param {Language[]} languages
 * @param {readonly string[]} wanted The phone's, as tags.
 */
export function closestLanguage(languages, wanted) {
  for (const phones of wanted) {
    const scores = languages.map(({ tag }) => similarity(tag, phones));
    const best = Math.max(...scores);
    if (best > 0) return languages[scores.indexOf(best)];
  }
  return languages[0];
}

/**
 * 0 for another language or another script.
 * @param {string} ourTag
 * @param {string} phonesTag
 */
function similarity(ourTag, phonesTag) {
  try {
    const [ours, phones] = [new Intl.Locale(ourTag), new Intl.Locale(phonesTag)];
    // A phone seldom names its script: zh-TW means Hant.
    const sameScript = ours.script === phones.maximize().script;
    if (ours.language !== phones.language || (ours.script && !sameScript)) return 0;
    return (ours.script ? 3 : 0) + (ours.region === phones.region ? 3 : ours.region ? 1 : 2);
  } catch {
    return 0; // some systems report tags such as en-US@posix
  }
}
