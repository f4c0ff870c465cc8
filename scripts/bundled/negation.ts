// Short phrases, plain and negated. In real reviews "not" and "never" are so often negative that a model takes
// them for the verdict, and misreads "not bad". These are model-written and model-labelled.
import type { Random } from '../../src/nn/random.js';
import type { Language } from '../../src/text/language.js';
import type { LabelledRow } from '../../src/training/rows.js';

/** Choices are separated by commas. A phrase is a subject, a plain or negating word, a verdict and an ending. */
interface Pattern {
  subjects: string;
  plain: string;
  negating: string;
  positive: string;
  negative: string;
}

const THINGS =
  ',,it,this,this one,the product,the food,the service,the book,the room,the quality,the battery';

const PATTERNS: Record<Language, Pattern[]> = {
  en: [
    {
      subjects: THINGS,
      plain: ',is,was,is really,was so,is very,is always',
      negating: "not,is not,isn't,wasn't,was not,is never,was never,not at all,is not that",
      positive:
        'good,great,nice,pleasant,reliable,useful,impressive,comfortable,worth it,easy,clean,tasty,fun,helpful,accurate,sturdy',
      negative:
        'bad,awful,boring,dull,difficult,noisy,slow,dirty,flimsy,disappointing,annoying,a problem,overpriced,rude,broken',
    },
    {
      subjects: THINGS,
      plain: ',,always,often,just,really',
      negating: 'never,never,rarely,seldom,hardly ever,no longer',
      positive: 'works,delivers,impresses,satisfies,pleases,helps,lasts,fits',
      negative: 'fails,disappoints,breaks,leaks,crashes,jams,freezes,lets me down,sticks',
    },
    {
      subjects: THINGS,
      plain: 'did,does,will',
      negating: "doesn't,does not,didn't,did not,won't,will not",
      positive: 'work,deliver,impress,satisfy,help,last,fit,do the job',
      negative: 'fail,disappoint,break,leak,crash,rust,let me down,hurt',
    },
    {
      subjects: ',i had,we have had,there were',
      plain: 'many,lots of,constant,nothing but',
      negating: 'no,zero,hardly any',
      positive: 'benefits,good points,improvements',
      negative: 'problems,complaints,issues,regrets,defects,flaws',
    },
  ],
  zh: [
    {
      subjects: ',,质量,东西,服务,味道,效果,感觉,这个,房间',
      plain: ',很,非常,真,太,挺',
      negating: '不,并不,一点也不,不算,不太',
      positive: '好,满意,舒服,新鲜,方便,干净,好吃,好用,划算,耐用,清楚',
      negative: '差,坏,贵,慢,难用,难吃,脏,吵,卡,失望,麻烦',
    },
  ],
};

const JOINING = { en: { space: ' ', endings: ',,.,!' }, zh: { space: '', endings: ',,。,!' } };

export function negationRows(language: Language, count: number, random: Random): LabelledRow[] {
  const pick = <T>(choices: T[]): T => choices[random.below(choices.length)];
  const { space, endings } = JOINING[language];
  return Array.from({ length: count }, () => {
    const pattern = pick(PATTERNS[language]);
    const [positive, negated] = [random.unit() < 0.5, random.unit() < 0.6];
    const parts = [
      pattern.subjects,
      negated ? pattern.negating : pattern.plain,
      positive ? pattern.positive : pattern.negative,
      endings,
    ];
    return {
      text: parts.map((choices) => pick(choices.split(','))).join(space),
      label: positive === negated ? 'negative' : 'positive',
    };
  });
}
