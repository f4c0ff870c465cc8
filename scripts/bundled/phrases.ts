// Short phrases, all model-written and model-labelled. In real reviews "not" and "never" are so often negative that a
// model takes them for the verdict, and misreads "not bad". Nor do the reviews say much of meals, stays or deliveries.
import type { Random } from '../../src/nn/random.js';
import type { Language } from '../../src/text/language.js';
import type { Taught } from './teacher.js';

/** Choices are separated by commas. Some patterns have no negated form. A phrase is a subject, a plain or negating word, a verdict and an ending. */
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
    {
      subjects: ',the food,my meal,the pizza,the soup,our order,the steak,the fish,the coffee,dessert,lunch',
      plain: ',was,is,was very,was really,came,arrived',
      negating: "not,was not,wasn't,is never,was hardly",
      positive:
        'delicious,fresh,flavorful,tender,juicy,yummy,piping hot,authentic,cooked to perfection,generous,on time',
      negative:
        'bland,stale,soggy,greasy,cold,lukewarm,burnt,undercooked,overcooked,tasteless,rubbery,salty,dry,watery,inedible,late',
    },
    {
      subjects:
        ',the room,the hotel,our stay,the bathroom,the bed,the lobby,the pool,the flight,the place,the carpet',
      plain: ',was,is,was very,was really,felt',
      negating: "not,was not,wasn't,is never,was hardly",
      positive:
        'spotless,spacious,cozy,quiet,charming,relaxing,lovely,convenient,luxurious,comfy,well kept,immaculate',
      negative:
        'filthy,cramped,smelly,moldy,dingy,shabby,run down,stained,loud,dated,stuffy,crowded,delayed,unsafe,gross',
    },
    {
      subjects:
        ',the staff,our waiter,the driver,the service,the manager,the front desk,the seller,support,delivery',
      plain: ',was,is,was very,was really,was so',
      negating: "not,was not,wasn't,is never,was hardly",
      positive:
        'friendly,attentive,courteous,polite,prompt,welcoming,professional,efficient,accommodating,quick,responsive',
      negative:
        'unfriendly,inattentive,dismissive,careless,unprofessional,arrogant,clueless,unhelpful,sluggish,indifferent',
    },
    {
      subjects: ',,i,we',
      plain: 'will,would,will definitely,will certainly',
      negating: "won't,will not,will never,would not,wouldn't",
      positive:
        'be back,return,come again,stay here again,order again,eat here again,buy it again,recommend it',
      negative: 'regret it,complain,go elsewhere,stay away',
    },
    {
      subjects: ',,i,we',
      plain: "can't,cannot,could not,couldn't",
      negating: '',
      positive:
        'recommend it enough,be happier,be more pleased,ask for more,praise it enough,say enough good things,fault it,wait to go back,put it down',
      negative:
        'recommend it,be more disappointed,stand it,wait to leave,get it to work,get a refund,finish it',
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
    {
      subjects: ',菜,饭,汤,肉,面,这家的菜,口味,米饭,外卖,粥,饺子',
      plain: ',很,非常,太,特别,真',
      negating: '不,并不,一点也不,不够,不怎么',
      positive: '好吃,好喝,香,入味,可口,地道,热乎,实惠,卫生,正宗,嫩,美味',
      negative: '难吃,难喝,咸,油腻,硬,腥,恶心,糊,馊,凉',
    },
    {
      subjects: ',送餐,配送,上菜,送餐员,骑手,服务员,老板,导游,司机,前台',
      plain: ',很,非常,太,特别,真',
      negating: '不,并不,一点也不,不够,不怎么',
      positive: '快,及时,准时,热情,周到,客气,耐心,靠谱,负责,给力',
      negative: '慢,磨蹭,冷淡,敷衍,凶,坑人,差劲,恶劣',
    },
    {
      subjects: ',,这次,今天,每次',
      plain: ',,都',
      negating: '',
      positive:
        '提前送到了,送到还是热的,分量很足,量大管饱,吃得很开心,还会再点,下次还来,风景很美,玩得很尽兴,不虚此行,辛苦小哥了',
      negative:
        '等了两个小时,超时了,送错了,少送了一份,汤全洒了,没给筷子,送到都凉了,分量太少,吃出了头发,吃完拉肚子,再也不点了,排队太久,不值这个票价,没按备注做',
    },
  ],
};

/** Each is a row of parts, which state a fact and give no verdict. */
const FACTS: Record<Language, string[][]> = {
  en: [
    [
      'it,the box,the parcel,my order,the train,she,he',
      'arrived,came,left,was sent',
      'on monday,on tuesday,on friday,today,yesterday,at noon,in march',
    ],
    [
      'it,the box,the lid,the cover,the door,the car,the room',
      'is',
      'blue,white,red,square,on the left,upstairs,in the hall,made of steel',
    ],
    [
      'i,we,they,my sister',
      'bought,ordered,booked,have,saw',
      'it,two,one,a table,the black one',
      ',online,last week,for the office',
    ],
  ],
  zh: [
    ['今天,明天,昨天,那天', '是', '星期一,星期二,星期五,周末,三号,十月一日,月底'],
    [
      '我,我们,他,她,朋友,同事',
      ',昨天,上周,下午,今天',
      '买了一个,下了单,去了北京,在开会,点了一份面,订了两间房,坐地铁上班,收到了包裹',
    ],
    ['盒子,封面,这个,外壳,杯子,门,车', '是', '蓝色的,白色的,红色的,圆的,方的,木头的,中号的'],
    ['书,钥匙,说明书,学校,车站,会议室,商店', '在', '桌子上,二楼,左边,盒子里,路的东边,上海'],
  ],
};
const FACT_SHARE = 0.15;

const JOINING = { en: { space: ' ', endings: ',,.,!' }, zh: { space: '', endings: ',,。,!' } };

export function phrases(language: Language, count: number, random: Random): Taught[] {
  const pick = <T>(choices: T[]): T => choices[random.below(choices.length)];
  const { space, endings } = JOINING[language];
  const phrase = (parts: string[], positive: number): Taught => ({
    text: [...parts, endings].map((choices) => pick(choices.split(','))).join(space),
    targets: Float32Array.of(1 - positive, positive),
  });
  return Array.from({ length: count }, () => {
    if (random.unit() < FACT_SHARE) return phrase(pick(FACTS[language]), 0.5);
    const { subjects, plain, negating, ...verdicts } = pick(PATTERNS[language]);
    const [positive, negated] = [random.unit() < 0.5, negating !== '' && random.unit() < 0.5];
    const verdict = positive ? verdicts.positive : verdicts.negative;
    return phrase([subjects, negated ? negating : plain, verdict], Number(positive !== negated));
  });
}
