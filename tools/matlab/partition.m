function varargout = FLA_NAME(varargin)
  % Each of FLAME@lab's nine partitioning functions is this file under its own name. It joins the blocks that it is
  % given, cuts the whole again, and reports the step.
  global flag_run
  persistent form = form_of('FLA_NAME');
  count = prod(form.given);
  if nargin ~= count + form.sizes + 1 || nargout ~= prod(form.wanted)
    error('FLA_NAME takes %d arguments and gives %d blocks, not %d and %d', ...
          count + form.sizes + 1, prod(form.wanted), nargin, nargout);
  end
  option = find(strcmp(varargin{end}, form.options));
  if isempty(option)
    error('the last argument of FLA_NAME must be one of ''%s''', strjoin(form.options, ''', '''));
  end
  sizes = [varargin{count + 1:end - 1}];
  if numel(sizes) ~= form.sizes || ~isreal(sizes) || any(sizes < 0 | sizes ~= fix(sizes))
    error('FLA_NAME needs sizes that are whole numbers, and not negative');
  end
  [whole, parts] = joined(reshape(varargin(1:count), form.given([2 1])).');

  % For each direction: whether the option names the later side, and the sizes of the new parts along it.
  later = form.later(option, :);
  cut = num2cell(size(whole));
  for d = find(form.wanted > 1)
    old = parts{d};
    if strcmp(form.kind, 'Cont')
      cut{d} = old([1 3]) + old(2) * [~later(d), later(d)];
      continue
    end
    taken = double(sizes(min(d, end)));
    if strcmp(form.kind, 'Part')
      taken = min(taken, old);
      cut{d} = merge(later(d), [old - taken, taken], [taken, old - taken]);
    elseif taken < 1 || taken > old(1 + later(d))
      error('FLA_NAME cannot take a block of size %d from %s, which has size %d', ...
            taken, varargin{end}, old(1 + later(d)));
    else
      cut{d} = [old(1) - taken * ~later(d), taken, old(2) - taken * later(d)];
    end
  end
  varargout = reshape(mat2cell(whole, cut{:}).', 1, []);

  % The calls of a function that the loop calls are not the loop's own.
  stack = dbstack();
  if numel(stack) > flag_run.depth
    return
  end
  variable = '';
  switch form.kind
    case 'Part'
      variable = inputname(1);
    case 'Repart'
      place = [numel(stack), stack(2).line];
      if numel(stack) < flag_run.depth
        [flag_run.depth, flag_run.place] = deal(numel(stack), place);
      end
      flag_run.steps_left -= all(place == flag_run.place);
      if flag_run.steps_left < 0
        error('the loop has made more iterations than its operands have rows or columns');
      end
      parts = cut;
  end
  seen = {};
  for name = flag_run.watched
    seen{end + 1} = {};
    if evalin('caller', ['exist(''', name{1}, ''', ''var'')'])
      seen{end} = evalin('caller', name{1});
    end
  end
  flag_send(form.kind, numel(stack), stack(2).file, stack(2).line, form.options{option}, parts{:}, whole, variable, seen{:});
end

% What a name such as FLA_Repart_2x2_to_3x3 says of its function.
function form = form_of(name)
  form.kind = strtok(name(5:end), '_');
  grids = [1, 1, name(isdigit(name)) - '0'];
  form.given = grids(end - 3:end - 2);
  form.wanted = grids(end - 1:end);
  form.sizes = sum(form.wanted > form.given);
  if all(form.wanted > 1)
    form.options = {'FLA_TL', 'FLA_TR', 'FLA_BL', 'FLA_BR'};
    form.later = logical([0 0; 0 1; 1 0; 1 1]);
  else
    form.options = merge(form.wanted(1) > 1, {'FLA_TOP', 'FLA_BOTTOM'}, {'FLA_LEFT', 'FLA_RIGHT'});
    form.later = logical([0 0; 1 1]);
  end
end

% One matrix from a grid of blocks, with the heights and the widths of those.
function [whole, parts] = joined(blocks)
  heights = cellfun('size', blocks, 1);
  widths = cellfun('size', blocks, 2);
  % An expression may change the shape of an empty block, so those count only where there are no others.
  filled = heights .* widths > 0;
  parts = {extents(heights, filled), extents(widths', filled')};
  [i, j] = find((filled & (heights ~= parts{1}' | widths ~= parts{2})) | (~filled & parts{1}' .* parts{2} > 0), 1);
  if ~isempty(i)
    shapes = sprintf(', %dx%d', [heights'(:), widths'(:)]');
    error('the blocks that FLA_NAME gets do not fit together; check their order and their updates. They are %s', ...
          shapes(3:end));
  end
  whole = zeros(sum(parts{1}), sum(parts{2}), class(blocks{1}));
  rows = cumsum([0, parts{1}]);
  columns = cumsum([0, parts{2}]);
  [i, j] = find(filled);
  for k = 1:numel(i)
    whole(rows(i(k)) + 1:rows(i(k) + 1), columns(j(k)) + 1:columns(j(k) + 1)) = blocks{i(k), j(k)};
  end
end

% The size of each row of blocks: that of its filled blocks, or else that of its block on the diagonal.
function sizes = extents(each, filled)
  count = rows(each);
  sizes = max(each .* filled, [], 2)';
  diagonal = each(sub2ind(size(each), 1:count, min(1:count, columns(each))))(:)';
  sizes(sizes == 0) = diagonal(sizes == 0);
end
